"""`panosite label`: first labels for a new site, made by a model, for a person to correct."""
