"""One person's own PC: `gpulab setup`, and `gpulab doctor` outside a lab folder."""
