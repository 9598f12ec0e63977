"""Grow a tree breadth first under any split rule."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from mvformula.analyses.trees import pruning
from mvformula.analyses.trees.nodes import LeafStop, TreeNode, TreeSplit
from mvformula.analyses.trees.partitioned import NodeRows
from mvformula.progress import Meter


@dataclass(frozen=True)
class SplitRule:
    """A method of growing: how it splits a node, and what it does to the grown tree. Its fields are its options."""

    max_depth: int | None = None
    min_leaf: float = 0
    cp: float = 0

    bins: ClassVar[bool] = True
    """Whether numbers with many values are cut at their deciles."""

    def split(self, nodes: list[TreeNode], node: TreeNode, members: NodeRows) -> TreeSplit | LeafStop:
        """Return the node's split, or the reason why it has none."""
        raise NotImplementedError

    def finish(self, nodes: list[TreeNode]) -> list[TreeNode]:
        """Return the final tree."""
        return pruning.pruned(nodes, pruning.weakest_links(nodes), self.cp) if self.cp else nodes

    def grow(self, root: NodeRows) -> list[TreeNode]:
        """Grow a tree; its nodes come in breadth-first order."""
        from mvformula.analyses.trees import kernels

        # The time that compiling takes must not make a small tree look slow enough for a progress bar.
        kernels.load(root.outcome.sampled is not None)
        nodes, queue = [TreeNode(root.outcome)], deque([(0, 0, root)])
        with Meter("Growing nodes") as meter:
            while queue:
                position, depth, members = queue.popleft()
                node = nodes[position]
                if node.outcome.risk <= 0:
                    found: TreeSplit | LeafStop = LeafStop("constant")
                elif self.max_depth is not None and depth >= self.max_depth:
                    found = LeafStop("depth")
                else:
                    found = self.split(nodes, node, members)
                if isinstance(found, LeafStop):
                    nodes[position] = TreeNode(node.outcome, node.parent, stop=found)
                    continue
                nodes[position] = TreeNode(node.outcome, node.parent, found)
                children: Iterator[NodeRows] = members.children(found)
                for child in children:
                    queue.append((len(nodes), depth + 1, child))
                    nodes.append(TreeNode(child.outcome, position))
                meter.step()
        return self.finish(nodes)
