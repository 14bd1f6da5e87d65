"""From a picture to the breast in model space, and back."""
