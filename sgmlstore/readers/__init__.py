"""Files to normalised markup, which `markup` describes. Start with `read.read_markup`."""
