"""The output distribution over actions, for training and for search.

A gate decides between Reduce and one more item. Given an item, one softmax covers the actions that the field's type
admits. The probability of a piece is the sum over generating it and copying it from any span with its text.
"""

from typing import NamedTuple

import numpy as np

from astgen.encoding.records import REDUCE_ID, IntArray
from astgen.nn.backend import MASKED, Array, Backend, BoolArray, create_mask_bias


class ActionDistribution(NamedTuple):
    backend: Backend
    gate_logits: Array  # [row, 2]: the log-odds of Reduce and of an item
    item_logits: Array  # [row, action id], where the ids of Copy actions stand for their own span alone
    copy_action_ids: IntArray | None = None  # [row, 2 * span]: the id under which each Copy counts; None without pieces

    def compute_probabilities(self) -> Array:
        """[row, action id]. It may overwrite `item_logits`."""
        backend = self.backend
        gates, probabilities = backend.sigmoid(self.gate_logits), backend.softmax(self.item_logits)
        probabilities *= gates[:, 1:]
        if self.copy_action_ids is not None:
            copies = probabilities[:, -self.copy_action_ids.shape[1] :]
            span_probabilities = copies + 0
            copies[:] = 0
            backend.add_to_columns(probabilities, self.copy_action_ids, span_probabilities)
        probabilities[:, REDUCE_ID] = gates[:, 0]
        return probabilities

    def compute_log_likelihoods(
        self, action_ids: IntArray, label_smoothing: float = 0.0, copy_pressure: float = 0.0
    ) -> Array:
        """[row]: the log-probability of each row's action.

        Args:
            action_ids: [row].
            label_smoothing: The weight of the mean log-probability of the admitted actions.
            copy_pressure: In training, how often a piece that can be copied gets no credit for being generated.
        """
        backend, action_ids = self.backend, action_ids[:, None]
        is_item = action_ids != REDUCE_ID
        gate_scores, item_scores = backend.log_sigmoid(self.gate_logits), backend.log_softmax(self.item_logits)
        gate = backend.take_columns(gate_scores, is_item.astype(np.intp))[:, 0]
        if self.copy_action_ids is None:
            item = backend.take_columns(item_scores, action_ids)[:, 0]
        else:
            columns, is_match = self._match_pieces(action_ids, self.copy_action_ids, copy_pressure)
            bias = backend.to_device(create_mask_bias(is_match))
            item = backend.logsumexp(backend.take_columns(item_scores, columns) + bias)
        if label_smoothing:
            gate, item = _smooth(gate, gate_scores, label_smoothing), _smooth(item, item_scores, label_smoothing)
        return backend.select(is_item[:, 0], gate + item, gate)

    def _match_pieces(
        self, action_ids: IntArray, copy_action_ids: IntArray, copy_pressure: float
    ) -> tuple[IntArray, BoolArray]:
        """The columns that could give each row's action, [row, 1 + 2 * span], and which of them do."""
        column_count = self.item_logits.shape[1]
        first_copy_id = column_count - copy_action_ids.shape[1]
        is_copied = copy_action_ids == action_ids
        must_copy = is_copied.any(1) & ~self.backend.sample_keep_mask(len(action_ids), copy_pressure)
        is_generated = (action_ids < first_copy_id) & ~must_copy[:, None]
        copy_columns = np.broadcast_to(np.arange(first_copy_id, column_count), is_copied.shape)
        return np.hstack([action_ids, copy_columns]), np.hstack([is_generated, is_copied])


def _smooth(target_scores: Array, scores: Array, weight: float) -> Array:
    is_admitted = scores > MASKED / 2
    return target_scores + weight * ((scores * is_admitted).sum(1) / is_admitted.sum(1) - target_scores)
