from . import flow_charts as flow_charts
from .answers import desirability_map as desirability_map
from .answers import flows_map as flows_map
from .answers import regions_map as regions_map
from .answers import where_next_map as where_next_map
from .colours import Scale as Scale
from .display import Map as Map
