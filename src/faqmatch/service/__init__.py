"""The running product: knowledge bases that are served, edited and followed, and who may use them."""
