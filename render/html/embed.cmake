# Writes OUTPUT, a C file that holds every file under FOLDER as assets.h declares them.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*.js ${FOLDER}/*.css ${FOLDER}/*.html)
set(rows "")
foreach(name ${names})
  file(READ ${FOLDER}/${name} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  string(APPEND rows "{\"${name}\", (const char *)(const unsigned char[]){${bytes}0}},\n")
endforeach()
file(WRITE ${OUTPUT}
     "#include \"render/html/assets.h\"\nconst struct tl_asset tl_assets[] = {\n${rows}{0}};\n")
