"""Methods that learn how two modalities are related."""
