"""The `artdump` command. Its modules import pandas and Numba only inside a running command."""
