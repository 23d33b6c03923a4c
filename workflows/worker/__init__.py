"""The process that runs jobs and tasks, and what keeps one running."""
