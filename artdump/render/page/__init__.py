"""The page of `artdump report`: tables become sections, and sections one HTML file."""
