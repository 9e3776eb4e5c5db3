"""Ways to arrange agents in which your code, not a coordinator's model, lays out the work."""

from agentkit.patterns.debate import Debate, Verdict
from agentkit.patterns.graph import Graph
from agentkit.patterns.map import Map
from agentkit.patterns.parallel import Parallel
from agentkit.patterns.pipeline import Pipeline
from agentkit.patterns.swarm import Swarm

__all__ = ["Debate", "Graph", "Map", "Parallel", "Pipeline", "Swarm", "Verdict"]
