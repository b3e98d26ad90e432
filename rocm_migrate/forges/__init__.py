"""Opens and updates pull requests on GitHub, GitLab, Gitea and Forgejo."""
