"""Contrastive pretraining of the backbone."""
