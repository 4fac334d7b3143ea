"""Private: what may move and why not, the plan, and the rewrite."""
