"""What an answer's numbers mean: how they are compared, judged against a label and shown."""
