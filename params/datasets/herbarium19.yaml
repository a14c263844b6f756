dataset: herbarium19
