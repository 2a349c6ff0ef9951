"""The runtime APIs of Azure QnA Maker and custom question answering, for bots that were written against them."""
