"""Bytes to arrays and rows: images, video, archives, tables and downloads."""
