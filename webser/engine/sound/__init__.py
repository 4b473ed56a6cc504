"""Samples and what is done to them: decoding, conditioning, speech detection, effects, spectra."""
