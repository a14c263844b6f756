"""Our own method: known classes and new groups from embeddings, with nothing to tune."""

from hypgcd.discovery.auditing import Audit, audit
from hypgcd.discovery.estimator import CategoryDiscovery
from hypgcd.discovery.tree import Hierarchy

__all__ = ["Audit", "CategoryDiscovery", "Hierarchy", "audit"]
