"""Starting out: a new project, and a first case from a study of its routine."""
