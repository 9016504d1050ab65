"""Recurrent title writers that see the photo once, before the first word: NIC and the multimodal RNN."""

import logging
import math
from abc import abstractmethod
from collections import Counter

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence

from training.captioning.beam import END, beam_search
from training.captioning.consensus import consensus_title, sample_titles
from training.data import Pairs, Photos
from training.devices import linear, low_precision
from training.errors import TrainingError
from training.layers import Standardize
from training.loop import Multipliers, Network
from training.model import Captioner, Layout
from training.options import DecoderOptions
from training.retrieval.attention import tanh
from training.tokens import detokenize, tokenize

RARE = 1  # Stands for any word below the cut-off. It is read and predicted, but never written.
FIRST_WORD = 2
LONGEST_TITLE = 40
RARITY_POWER = 1.5  # Above 1, as words such as "with" fit any photo and should win no agreement.

log = logging.getLogger(__name__)


def common_words(counts: Counter[str], min_count: int) -> list[str]:
    """The words seen `min_count` times. On small data the cut-off falls until they make up half of the text."""
    cut_off = min(min_count, max(counts.values()))
    while sum(count for count in counts.values() if count >= cut_off) < counts.total() / 2:
        cut_off -= 1
    if cut_off < min_count:
        log.info("Few words are seen %d times, so the cut-off is lowered to %d", min_count, cut_off)
    return sorted(word for word, count in counts.items() if count >= cut_off)


class Decoder(Network, Captioner):
    """All but the recurrent cell."""

    options: DecoderOptions

    def __init__(self, options: DecoderOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        self.numbers = {word: number for number, word in enumerate(layout["words"], start=FIRST_WORD)}
        size, choices = options.hidden_size, FIRST_WORD + len(self.numbers)
        self.features = Standardize("pooled", layout["pooled"])
        self.photo = nn.Linear(layout["pooled"], size)
        self.embedding = nn.Embedding(choices, size)
        self.output = nn.Linear(size, choices)
        self.dropout = nn.Dropout(options.dropout)
        nn.init.normal_(self.embedding.weight, std=0.1)

    @classmethod
    def plan(cls, options: DecoderOptions, train: Pairs) -> Layout:
        titles = [tokenize(title) for title in train.recipes.column("title")]
        counts = Counter(word for title in titles for word in title)
        if not counts:
            raise TrainingError("No training title has a word in it. Check the table's title column.")
        max_words = int(np.clip(np.ceil(np.percentile([len(title) for title in titles], 95)), 1, LONGEST_TITLE))
        words = common_words(counts, options.min_count)
        rarities = [math.log(1 + len(titles) / counts[word]) for word in words]
        return {**super().plan(options, train), "words": words, "rarities": rarities, "max_words": max_words}

    def prepare(self, train: Pairs) -> None:
        self.features.fit(train.photos)

    @abstractmethod
    def first_state(self, photo: Tensor) -> Tensor:
        """The state (B, ·) that holds the photo (B, size)."""

    @abstractmethod
    def advance(self, word: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The output (B, size) and the state after a word's embedding."""

    def start(self, photos: Photos) -> Tensor:
        return self.first_state(self.photo(self.dropout(self.features(photos))))

    def advance_by_ids(self, words: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """`advance`, for the words (B) that a search tries."""
        return self.advance(self.embedding(words), state)

    def step(self, words: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        hidden, state = self.advance_by_ids(words, state)
        log_p = linear(hidden, self.output.weight, self.output.bias).log_softmax(dim=-1)
        log_p[:, RARE] = -math.inf
        return log_p, state

    def write(self, photos: Photos) -> list[str]:
        options, state, max_words = self.options, self.start(photos), self.layout["max_words"]
        found = beam_search(self.step, state, options.beam_width, max_words, options.length_penalty)
        if options.samples:
            samples = torch.cat([sample_titles(self.step, few, options.samples, max_words) for few in state.split(8)])
            weights = torch.tensor([0.0] * FIRST_WORD + self.layout["rarities"], device=self.device) ** RARITY_POWER
            found = [consensus_title(best, others, weights) for best, others in zip(found, samples, strict=True)]
        return [detokenize([self.layout["words"][number - FIRST_WORD] for number in title]) for title in found]

    def token_losses(self, batch: Pairs) -> Tensor:
        """−log p of every word and every END of the true titles."""
        titles = [self._teacher_forcing_pairs(title) for title in batch.recipes.column("title")]
        packed = pack_sequence(titles, enforce_sorted=False)  # By position; long titles first
        previous, following = packed.data.to(self.device).T
        state = self.start(batch.photos)[packed.sorted_indices]
        outputs = []
        for words in self.dropout(self.embedding(previous)).split(packed.batch_sizes.tolist()):
            hidden, state = self.advance(words, state[: len(words)])
            outputs.append(hidden)
        return nn.functional.cross_entropy(self.output(self.dropout(torch.cat(outputs))), following, reduction="none")

    def _teacher_forcing_pairs(self, title: str) -> Tensor:
        """Each word beside the one that follows it."""
        numbers = [self.numbers.get(word, RARE) for word in tokenize(title)[:LONGEST_TITLE]]
        return torch.tensor([END, *numbers, END]).unfold(0, 2, 1)

    def loss(self, batch: Pairs) -> Tensor:
        with low_precision(self.device):
            return self.token_losses(batch).mean()

    @torch.no_grad()
    def perplexity(self, pairs: Pairs) -> float:
        return torch.cat([self.token_losses(batch) for batch in pairs.batches(256)]).mean().exp().item()

    def monitor(self, val: Pairs) -> tuple[float, dict[str, float]]:
        perplexity = self.perplexity(val)
        return -perplexity, {"perplexity": perplexity}


class Nic(Decoder):
    """An LSTM whose first input is the photo."""

    def __init__(self, options: DecoderOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        self.cell = nn.LSTMCell(options.hidden_size, options.hidden_size)

    def multipliers(self, name: str) -> Multipliers:
        """At the words' rate the photo's map would grow until it saturates the gates. RMSprop stays as published."""
        return (
            Multipliers(0.15, 60) if name.startswith("photo.") and self.options.optimizer == "adamw" else Multipliers()
        )

    def first_state(self, photo: Tensor) -> Tensor:
        return torch.stack(self.cell(photo), dim=1)

    def advance(self, word: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        hidden, memory = self.cell(word, state.unbind(dim=1))
        return hidden, torch.stack([hidden, memory], dim=1)

    def advance_by_ids(self, words: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The cell's equations, with each distinct word's share computed once: many beams end in the same word."""
        cell, (distinct, places) = self.cell, words.unique(return_inverse=True)
        gates = linear(state[:, 0].contiguous(), cell.weight_hh, cell.bias_hh)
        gates += linear(self.embedding(distinct), cell.weight_ih, cell.bias_ih).index_select(0, places)
        i, f, g, o = gates.chunk(4, dim=1)
        memory = f.sigmoid_().mul(state[:, 1]).addcmul_(i.sigmoid_(), tanh(g))
        hidden = tanh(memory).mul_(o.sigmoid_())
        return hidden, torch.stack([hidden, memory], dim=1)


class Mrnn(Decoder):
    """Karpathy and Li's plain RNN, whose first step gets the photo as a bias. The state is the next step's bias."""

    def __init__(self, options: DecoderOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        self.W_hx = nn.Linear(options.hidden_size, options.hidden_size)
        self.W_hh = nn.Linear(options.hidden_size, options.hidden_size, bias=False)

    def first_state(self, photo: Tensor) -> Tensor:
        return photo

    def advance(self, word: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        hidden = torch.relu(self.W_hx(word) + state)
        return hidden, self.W_hh(hidden)
