"""pyinfra operations, one module for each subject. They take their versions from the settings and the lock."""
