"""Takes gpu_torch() and remove() to all chosen PCs: one plan, one question, each PC at its own pace, one report."""
