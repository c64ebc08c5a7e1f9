"""What the other packages share: classes, the sphere, masks, datasets, images and video."""
