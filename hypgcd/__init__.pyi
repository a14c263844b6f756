from .app.discover import discover as discover
from .app.embed import embed as embed
from .app.predict import predict as predict
from .app.review import Review as Review
from .basics import UserError as UserError
from .cluster.kmeans import KMeans as KMeans
from .cluster.metrics import gcd_accuracy as gcd_accuracy
from .discovery import CategoryDiscovery as CategoryDiscovery
from .experiments.comparison import compare as compare
from .training.model import load_model as load_model

__version__: str
