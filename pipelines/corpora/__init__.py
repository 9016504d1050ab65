"""Labelled photos for fine-tuning and the studies, from Food-101, Flickr or the dataset."""
