"""What a course asks for: `packages`, `conda_packages`, and the teacher's own file."""

from gpulab.lock.course.model import Course, name_of
from gpulab.lock.course.reading import read_course

__all__ = ["Course", "name_of", "read_course"]
