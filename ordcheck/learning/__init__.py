"""Paper B's learners. This is the only part of ordcheck that samples."""

from ordcheck.learning.bandits import Bandit
from ordcheck.learning.generators import gridworld, random_mdp

__all__ = ["Bandit", "gridworld", "random_mdp"]
