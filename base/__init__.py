"""What every layer uses: errors, the log, whole files, downloads and zips."""
