"""A module that sets up its own optimizer and schedule, as any Lightning module can.

python train.py +model._target_=examples.module.OneCycle optimizer.lr=0.003
"""

from typing import Any

from torch.optim import AdamW
from torch.optim.lr_scheduler import OneCycleLR

from reanalogy.models.module import LanguageModel


class OneCycle(LanguageModel):
    def configure_optimizers(self) -> Any:
        optimizer = AdamW(self.parameters(), weight_decay=self.recipe.weight_decay)
        scheduler = OneCycleLR(optimizer, max_lr=self.recipe.lr, total_steps=self.max_steps)
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }
