omnizarr_layer(codecs .)
omnizarr_use_modules(omnizarr_codecs blosc libdeflate libisal liblz4 liblzma libzstd zlib)
omnizarr_use_package(omnizarr_codecs BZip2::BZip2 BZip2)
