omnizarr_layer(codecs .)
omnizarr_use_modules(omnizarr_codecs blosc libdeflate libisal libzstd zlib)
