"""Commands that rebuild what the package ships and measure what the docs report."""
