"""Certificates: deciding, printing, saving and exporting them."""
