"""What every layer uses: results, paths, settings files and output files."""
