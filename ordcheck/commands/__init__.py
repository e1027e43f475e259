"""One module for each command. At import they load click alone, so that `--help` answers at once."""
