"""Saliency methods. Each subpackage lists its methods; `registry` gathers them."""
