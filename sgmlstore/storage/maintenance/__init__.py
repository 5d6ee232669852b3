"""Work on a whole store: checking, copying and upgrading it. Each shreds the stored pages again."""
