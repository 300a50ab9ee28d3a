// The gist in Chinese of what the server says in English. The first pattern that fits is taken.

export const presets = {
  keyword: "只用 BM25，不加载模型。",
  dense: "只用向量检索。",
  hybrid: "关键词与向量并行检索，按得分融合。search 的默认流程。",
  standard: "在 hybrid 之上用交叉编码器重排，去除近似重复，并标出回答问题的句子。",
  deep: "在 standard 之上顺着名称逐段追查，适合多跳问题。ask 的默认流程。",
};

export const messages = [
  // Files
  [/limits\.(file|unpacked)_mb/, "文件过大。请拆分，或调高上限。"],
  [/locked with a password/, "文件有密码保护。请另存一份不带密码的副本。"],
  [/OCR is needed/, "文件含扫描页，需要安装 OCR 才能读取。"],
  [/limits\.read_seconds/, "读取超时。请拆分文件，或调高时限。"],
  [/named as a PDF|does not match its type/, "文件内容与扩展名不符，可能已损坏。"],
  [/Left out as damaged/, "部分页面已损坏，未被收录。"],
  [/^It is .*damaged|file may be damaged/, "文件已损坏或不完整。请重新下载或导出。"],
  [/^It (is empty|holds no text)/, "文件中没有文字。"],
  [/^It is a private key/, "这是私钥，不予收录。"],
  [/^It is .*(image|archive|not read)/, "不支持这种文件格式。"],
  [/hidden (sheets|rows)/, "隐藏的工作表、行或列未被收录。"],
  [/not valid JSON/, "含有无效的 JSON，无效部分未被收录。"],
  [/may need JavaScript/, "网页可能需要 JavaScript。请在浏览器中加载完成后再保存。"],
  [/^Waiting for another change/, "正在等待此文档集的另一项更改完成。"],
  [/Free some disk space/, "磁盘已满。请腾出空间后重试，已存内容不会丢失。"],
  [/leadline reindex/, "此文档集需要运行 leadline reindex 重建索引。"],

  // Research
  [/fell back to the extractive/, "语言模型未能完成这一步，已改用原文摘录。"],
  [/budget ran out/, "预算已用尽，报告可能不完整。"],
  [/uncited or weakly supported/, "部分论断没有引用或证据不足，已在文中标出。"],
  [/cited passages that it was not given/, "模型引用了不存在的段落，这些引用已删除。"],
  [/cut off at the model's output limit/, "报告达到模型的输出上限，止于最后一个完整的句子。"],
  [/refused the key|has no credentials/, "模型服务不接受密钥。请检查环境变量。"],
  [/is out of quota/, "模型服务的额度已用尽。"],
  [/The model .* was not found/, "找不到这个模型。请检查模型名称。"],
  [/limits\.question_chars/, "问题过长。"],
  [/server\.concurrency/, "同时处理的请求太多，请稍后重试。"],
  [/^There is no collection/, "没有这个文档集，它可能已被删除。"],

  // Searches
  [/did not answer (within|in time)/, "外部服务未在时限内响应。"],
  [/Cannot reach/, "无法连接外部服务。请确认它正在运行。"],
  [/^Every recall failed/, "所有召回都失败了。"],
  [/^Could not search/, "部分文档集未能检索，结果可能不全。"],
  [/^Node .* timed out/, "有节点超时，结果可能不全。"],
  [/^Node .* failed/, "有节点失败，结果可能不全。"],
  [/comes with a request may/, "在此编辑的流程超出了允许的范围。可将它保存到 flows/ 下再运行。"],
];
