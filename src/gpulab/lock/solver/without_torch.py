"""Solves a Python and wheels that are no course, as for a kit's own Python."""

from gpulab.lock.solver.conda import CondaSolver
from gpulab.lock.solver.context import Context
from gpulab.lock.solver.job import Solved
from gpulab.lock.solver.resolver import NoSolution, Resolver


def solve_without_torch(context: Context) -> Solved:
    """conda brings only Python. The constraints are wishes: Windows may have no wheel of those versions."""
    conda, resolver, course = CondaSolver(context).solve([], []), Resolver(context, {}), context.job.course
    try:
        packages = resolver.resolve(course.wheels, course.constraints, conda.python, {})
    except NoSolution:
        packages = resolver.resolve(course.wheels, [], conda.python, {})
    return Solved(
        conda=[context.hashed(package) for package in conda.packages],
        wheels=[context.hashed(resolver.wheel(package)) for package in packages],
    )
