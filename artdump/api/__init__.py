"""The names of `artdump.__all__`: thin, typed and documented fronts for the analyses."""
