"""The layers. Nothing here is public: the namespaces beside this folder list what is."""
