"""`verify server`: verdicts in the editor, by the Language Server Protocol."""
