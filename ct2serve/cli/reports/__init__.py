"""What the commands print: the results of workflows as text, and their progress."""
