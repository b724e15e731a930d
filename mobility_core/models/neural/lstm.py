"""A plain LSTM."""

from dataclasses import dataclass

from torch import Tensor, nn

from mobility_core.models.neural.base import NetworkModel
from mobility_core.models.neural.layers import CellAndSlot, lstm_layer
from mobility_core.models.neural.training import Network
from mobility_core.models.neural.windows import Batch


@dataclass(eq=False)
class Lstm(NetworkModel):
    """The baseline of the DeepMove paper, in the form that reads across trajectories."""

    cell_size: int = 500
    slot_size: int = 10
    hidden_size: int = 500

    def _build(self) -> Network:
        return LstmNetwork(self)


class LstmNetwork(Network):
    def __init__(self, model: Lstm) -> None:
        n_cells = len(model.domain.cells)
        super().__init__(model.hidden_size, n_cells, model.dropout)
        self.embed = CellAndSlot(n_cells, model.cell_size, model.slot_size)
        self.lstm = lstm_layer(self.embed.size, model.hidden_size)

    def forward(self, batch: Batch) -> Tensor:
        return nn.functional.selu(self.lstm(self.dropout(self.embed(batch)))[0])
