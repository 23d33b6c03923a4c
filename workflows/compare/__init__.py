"""Score models on the same labelled pictures, by the pipeline that `detect` runs."""
