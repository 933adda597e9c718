"""Reads what Caffe prints. `log.Log` is the record that every command works from."""
