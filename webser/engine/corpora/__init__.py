"""From an archive or a folder to labelled clips: unpack, survey the layout, then ingest the sound."""
