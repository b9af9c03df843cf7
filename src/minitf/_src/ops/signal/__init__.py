"""Sound and other signals: WAV files, frames, windows, and spectra."""
