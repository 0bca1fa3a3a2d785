"""Users' tables, arrays, masks and embeddings, checked and paired row by row."""
