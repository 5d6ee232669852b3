"""From what a load is given (files, folders, archives, streams) to bytes. Knows no markup and no database."""
